wsdist_library(TORCH PUBLIC wsdist_eval wsdist_models)
