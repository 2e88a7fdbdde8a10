#include "service/rpc/reflection/descriptor_lookup.h"

#include "google/protobuf/descriptor.pb.h"
#include "service/rpc/common/testing.h"

namespace quern::service {
namespace {

auto LookUp(const std::string& request) {
  const std::vector<std::string> services = {"a.First", "b.Second"};
  return LookUpDescriptors(ParseText<grpc::reflection::v1::ServerReflectionRequest>(request),
                           services);
}

std::vector<std::string> FileNames(const std::string& request) {
  const auto response = LookUp(request);
  std::vector<std::string> names;
  for (const std::string& bytes : response.file_descriptor_response().file_descriptor_proto()) {
    google::protobuf::FileDescriptorProto file;
    EXPECT_TRUE(file.ParseFromString(bytes));
    names.push_back(file.name());
  }
  return names;
}

TEST(DescriptorLookup, AFileComesFirstAndThenEachImportOnce) {
  const std::vector<std::string> names =
      FileNames("file_containing_symbol: 'quern.v1.LifeService.Step'");
  EXPECT_EQ(names.at(0), "quern/v1/life.proto");
  EXPECT_THAT(names, testing::Contains("google/protobuf/duration.proto").Times(1));
  EXPECT_EQ(FileNames("file_by_filename: 'quern/v1/life.proto'"), names);
}

TEST(DescriptorLookup, ListsTheServices) {
  const auto response = LookUp("list_services: '*'");
  ASSERT_EQ(response.list_services_response().service_size(), 2);
  EXPECT_EQ(response.list_services_response().service(1).name(), "b.Second");
}

TEST(DescriptorLookup, WhatIsNotThereIsAnErrorInTheResponse) {
  for (const char* request : {"file_by_filename: 'x'", "file_containing_symbol: 'x'",
                              "file_containing_extension { containing_type: 'x' }",
                              "all_extension_numbers_of_type: 'x'"}) {
    EXPECT_EQ(LookUp(request).error_response().error_code(),
              static_cast<int>(absl::StatusCode::kNotFound));
  }
  EXPECT_EQ(LookUp("").error_response().error_code(),
            static_cast<int>(absl::StatusCode::kUnimplemented));
}

}  // namespace
}  // namespace quern::service
