# cmake -S . -B build -DCMAKE_PREFIX_PATH=<where wsdist is installed> && cmake --build build
cmake_minimum_required(VERSION 4.4)
project(round_trip LANGUAGES CXX)

find_package(wsdist 0.1 REQUIRED)
add_executable(round_trip round_trip.cc)
target_link_libraries(round_trip PRIVATE wsdist::wsdist)
