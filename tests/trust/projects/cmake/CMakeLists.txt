cmake_minimum_required(VERSION 3.25)
project(user CXX)

include(FetchContent)
FetchContent_Declare(miscue GIT_REPOSITORY ${MISCUE_GIT_URL} GIT_TAG ${MISCUE_GIT_TAG})
FetchContent_MakeAvailable(miscue)

enable_testing()
miscue_add_scenarios(race.yaml)

find_package(GTest REQUIRED)
add_executable(user ../../../points/programs/fixture_user.cpp)
target_link_libraries(user PRIVATE miscue::gtest GTest::gtest_main)
add_test(NAME fixture COMMAND user --gtest_filter=User.orders_points)
