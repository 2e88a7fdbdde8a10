// What follows common.h for tests.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
