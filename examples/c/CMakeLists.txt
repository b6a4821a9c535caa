cmake_minimum_required(VERSION 3.20)
project(watch LANGUAGES C)

find_package(poseseek 0.2 REQUIRED)

add_executable(watch watch.c)
target_link_libraries(watch PRIVATE poseseek::poseseek)
