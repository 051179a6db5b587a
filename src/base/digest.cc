#include "base/digest.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <format>
#include <memory>
#include <stdexcept>

#include "base/files.h"

namespace wsdist::base {
namespace {

class Sha256 {
 public:
  Sha256() { CheckStatus(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr)); }

  void Add(std::string_view bytes) {
    CheckStatus(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
  }

  std::string Finish() {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    CheckStatus(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
    std::string hexadecimal;
    for (const unsigned char byte : digest) hexadecimal += std::format("{:02x}", byte);
    return hexadecimal;
  }

 private:
  static void CheckStatus(int status) {
    if (status != 1) throw std::runtime_error("OpenSSL could not compute a SHA-256 digest");
  }

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::string ComputeSha256(std::string_view bytes) {
  Sha256 hash;
  hash.Add(bytes);
  return hash.Finish();
}

std::string ComputeFileSha256(const std::filesystem::path& file) {
  Sha256 hash;
  ReadFileInBlocks(file, [&](std::string_view block) { hash.Add(block); });
  return hash.Finish();
}

}  // namespace wsdist::base
