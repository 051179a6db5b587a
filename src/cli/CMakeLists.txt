# What the three programs share.
add_library(wsdist_cli STATIC flags/arguments.cc flags/flag_options.cc flags/flags.cc flags/help.cc
                              main/dispatch.cc)
target_link_libraries(wsdist_cli PUBLIC wsdist_eval gflags::gflags)
target_compile_definitions(wsdist_cli PRIVATE WSDIST_VERSION="${PROJECT_VERSION}")

add_executable(wsdist main/main.cc commands/check_command.cc commands/pos_commands.cc)
target_link_libraries(wsdist PRIVATE wsdist_cli wsdist_hub wsdist_pos wsdist_report)

add_executable(wsdist-model main/model_main.cc)
target_link_libraries(wsdist-model PRIVATE wsdist_cli wsdist_weak)

add_executable(wsdist-pipeline main/pipeline_main.cc flags/pipeline_flags.cc)
target_link_libraries(wsdist-pipeline PRIVATE wsdist_cli wsdist_experiment wsdist_report)
