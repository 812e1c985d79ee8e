# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/host step.lua
cmake_minimum_required(VERSION 3.13)
project(host C)

find_package(lunacl 0.2 REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(host host.c)
target_link_libraries(host PRIVATE lunacl::lunacl OpenCL::OpenCL)
