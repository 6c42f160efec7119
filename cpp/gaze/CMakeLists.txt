file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(eyes_gaze STATIC ${sources})
eyes_extension(_gaze gaze.cpp eyes_gaze)

if(NOT SKBUILD)
  add_executable(gaze_test ${PROJECT_SOURCE_DIR}/tests/native/gaze.cpp)
  target_link_libraries(gaze_test PRIVATE eyes_gaze)
  add_test(NAME gaze COMMAND gaze_test)
endif()
