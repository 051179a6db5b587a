wsdist_library(PUBLIC Threads::Threads PRIVATE glog::glog indicators::indicators OpenSSL::Crypto)
