cmake_minimum_required(VERSION 3.20)
project(Trips LANGUAGES CXX)

find_package(Lochan 0.1 REQUIRED)
add_executable(trips trips.cc)
target_link_libraries(trips PRIVATE Lochan::lochan)
