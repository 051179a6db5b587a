wsdist_library(TORCH PUBLIC wsdist_base wsdist_kernels PRIVATE wsdist_store OpenMP::OpenMP_CXX)
