# cmake -B build -DCMAKE_PREFIX_PATH="$(jumar cmake-dir)" && cmake --build build && build/axpy
cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(axpy LANGUAGES ASC CXX)

add_library(kernels STATIC axpy.asc)
target_compile_options(kernels PRIVATE --npu-arch=dav-2201)
target_link_libraries(kernels PRIVATE platform)

add_executable(axpy main.cpp)
target_link_libraries(axpy PRIVATE kernels ascendcl)
