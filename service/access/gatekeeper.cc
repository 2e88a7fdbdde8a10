#include "service/access/gatekeeper.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/security/tls_credentials_options.h>
#include <openssl/ssl.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/status_macros.h"

namespace quern::service {
namespace {

bool KeyFitsCertificate(const Gatekeeper::Options& files) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> tls(SSL_CTX_new(TLS_server_method()),
                                                         SSL_CTX_free);
  return SSL_CTX_use_certificate_chain_file(tls.get(), files.certificate.c_str()) == 1 &&
         SSL_CTX_use_PrivateKey_file(tls.get(), files.key.c_str(), SSL_FILETYPE_PEM) == 1 &&
         SSL_CTX_check_private_key(tls.get()) == 1;
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(
    const Gatekeeper::Options& files) {
  constexpr int kRefreshSeconds = 5;
  if (files.certificate.empty()) return grpc::InsecureServerCredentials();
  // gRPC would wait in silence for a file to appear.
  for (const std::string& path : {files.certificate, files.key, files.client_ca}) {
    if (!path.empty()) RETURN_IF_ERROR(ReadFile(path).status());
  }
  const auto provider = std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
      files.key, files.certificate, files.client_ca, kRefreshSeconds);
  if (const absl::Status status = provider->ValidateCredentials(); !status.ok()) {
    return InvalidInput("TLS files", status.message());
  }
  if (!KeyFitsCertificate(files))
    return InvalidInput("TLS files", "the key is not the certificate's");
  grpc::experimental::TlsServerCredentialsOptions options(provider);
  options.watch_identity_key_cert_pairs();
  if (!files.client_ca.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(options);
}

absl::StatusOr<std::string> CertifiedName(const grpc::ServerContext& context) {
  for (const char* property : {GRPC_X509_CN_PROPERTY_NAME, GRPC_X509_SAN_PROPERTY_NAME}) {
    for (const grpc::string_ref& name : context.auth_context()->FindPropertyValues(property)) {
      if (!name.empty()) return std::string(name.begin(), name.end());
    }
  }
  return absl::UnauthenticatedError("the client's certificate has no name");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Gatekeeper>> Gatekeeper::Create(Options options) {
  std::unique_ptr<Gatekeeper> gatekeeper(new Gatekeeper(std::move(options)));
  RETURN_IF_ERROR(gatekeeper->ReloadTokens());
  ASSIGN_OR_RETURN(gatekeeper->credentials_, MakeCredentials(gatekeeper->options_));
  return gatekeeper;
}

absl::Status Gatekeeper::ReloadTokens() {
  if (options_.token_file.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string file, ReadFile(options_.token_file));
  ASSIGN_OR_RETURN(Tokens tokens, Tokens::Parse(file));
  const absl::MutexLock lock(mutex_);
  tokens_ = std::move(tokens);
  return absl::OkStatus();
}

absl::StatusOr<std::string> Gatekeeper::Identify(const grpc::ServerContext& context) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (!options_.authenticates()) return "";
  if (options_.token_file.empty()) return CertifiedName(context);

  const auto header = context.client_metadata().find("authorization");
  const std::string_view value =
      header == context.client_metadata().end()
          ? std::string_view()
          : std::string_view(header->second.begin(), header->second.end());
  if (!absl::StartsWithIgnoreCase(value, kScheme)) {
    return WithReason(
        absl::UnauthenticatedError(
            "this daemon needs a token, as the metadata \"authorization: Bearer TOKEN\""),
        "MISSING_TOKEN");
  }
  const absl::ReaderMutexLock lock(mutex_);
  if (auto name = tokens_.Identify(absl::StripAsciiWhitespace(value.substr(kScheme.size())))) {
    return *std::move(name);
  }
  return WithReason(absl::UnauthenticatedError("the token is not known"), "UNKNOWN_TOKEN");
}

}  // namespace quern::service
