cmake_minimum_required(VERSION 3.20)
project(find_wave LANGUAGES CXX)

add_subdirectory(../.. poseseek)  # wherever your copy of poseseek lies

add_executable(find_wave find_wave.cpp)
target_link_libraries(find_wave PRIVATE poseseek::core)
