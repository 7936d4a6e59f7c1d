// The entry point of every suite: doctest, reporting in TAP.
//
// A test case needs a GPU exactly when its name contains "<gpu>". Without one it is reported as
// skipped, or as failed if FURROW_REQUIRE_GPU=1 is in the environment. With one it runs
// twice: as users get it, and with its small inputs taken for large ones.
// FURROW_ONLY_GPU=1 leaves the other cases out.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <iostream>
#include <mutex>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "support/both_ways.hpp"

namespace {

bool needs_gpu(doctest::TestCaseData const& test) {
  return std::string_view{test.m_name}.find("<gpu>") != std::string_view::npos;
}

// Not fw::gpu::available(), which one suite compiles against stand-ins.
bool gpu_present() {
  cudaDeviceProp card{};
  return cudaGetDeviceProperties(&card, 0) == cudaSuccess && 10 * card.major + card.minor >= 75;
}

bool is_set(char const* variable) {
  char const* const value = std::getenv(variable);
  return value != nullptr && std::string_view{value} == "1";
}

void (*current_body)() = nullptr;

void run_both_ways() {
  for (bool const allowed : {true, false}) {
    small_kernels = allowed;
    CAPTURE(small_kernels);
    current_body();
  }
}

/// In TAP an unescaped '#' would start a directive.
std::string escaped(std::string_view name) {
  std::string text;
  for (char const c : name) {
    if (c == '#' || c == '\\') text += '\\';
    text += c;
  }
  return text;
}

class tap_reporter final : public doctest::IReporter {
 public:
  explicit tap_reporter(doctest::ContextOptions const& options)
      : options_{options}, out_{*options.cout} {}

  // --list-test-cases prints bare names, for scripts; --help and the like stay doctest's.
  void report_query(doctest::QueryData const& query) override {
    if (!options_.list_test_cases) {
      doctest::ConsoleReporter{options_}.report_query(query);
      return;
    }
    for (unsigned i = 0; i < query.num_data; ++i) out_ << query.data[i]->m_name << '\n';
  }

  void test_run_end(doctest::TestRunStats const& /*stats*/) override {
    out_ << "1.." << reported_ << '\n' << std::flush;
  }

  // doctest calls this only for cases that pass its filters, and reads m_test afterwards. So
  // replacing the body here leaves the choice of cases to doctest's own command line.
  void test_case_start(doctest::TestCaseData const& test) override {
    name_ = escaped(test.m_name);
    skipped_ = false;
    small_kernels = true;
    if (!needs_gpu(test)) return;
    auto& body =
        static_cast<doctest::detail::TestCase&>(const_cast<doctest::TestCaseData&>(test)).m_test;
    if (gpu_present()) {
      current_body = std::exchange(body, run_both_ways);
      return;
    }
    skipped_ = !is_set("FURROW_REQUIRE_GPU");
    body = skipped_ ? +[] {} : +[] { FAIL_CHECK("FURROW_REQUIRE_GPU=1, but there is no GPU"); };
  }

  void test_case_end(doctest::CurrentTestCaseStats const& stats) override {
    bool const ok = skipped_ || stats.testCaseSuccess;
    out_ << (ok ? "ok " : "not ok ") << ++reported_ << " - " << name_
         << (skipped_ ? " # SKIP no GPU\n" : "\n") << std::flush;
  }

  void test_case_exception(doctest::TestCaseException const& e) override {
    std::ostringstream text;
    text << (e.is_crash ? "crashed: " : "threw: ") << e.error_string << '\n';
    for (int i = get_num_stringified_contexts(); i > 0; --i) {
      text << "  with " << get_stringified_contexts()[i - 1] << '\n';
    }
    diagnose(text.str());
  }

  void log_assert(doctest::AssertData const& a) override {
    if (!a.m_failed) return;
    std::ostringstream text;
    text << a.m_file << ':' << a.m_line << ": " << doctest::assertString(a.m_at) << '(' << a.m_expr
         << ")\n";
    if (a.m_decomp.size() != 0) text << "  values: " << a.m_decomp << '\n';
    if (*a.m_exception_type != '\0') text << "  expected: " << a.m_exception_type << '\n';
    if ((a.m_at & doctest::assertType::is_throws_with) != 0) {
      text << "  expected message: " << a.m_exception_string.c_str() << '\n';
    }
    if (a.m_threw) {
      text << "  threw: " << a.m_exception << '\n';
    } else if ((a.m_at & expects_exception) != 0) {
      text << "  threw nothing\n";
    }
    diagnose(text.str() + active_contexts());
  }

  void log_message(doctest::MessageData const& m) override {
    std::ostringstream text;
    text << m.m_file << ':' << m.m_line << ": " << m.m_string << '\n';
    diagnose(text.str() + active_contexts());
  }

  void test_run_start() override {}
  void test_case_reenter(doctest::TestCaseData const& /*test*/) override {}
  void test_case_skipped(doctest::TestCaseData const& /*test*/) override {}
  void subcase_start(doctest::SubcaseSignature const& /*subcase*/) override {}
  void subcase_end() override {}

 private:
  static constexpr int expects_exception = doctest::assertType::is_throws |
                                           doctest::assertType::is_throws_as |
                                           doctest::assertType::is_throws_with;

  static std::string active_contexts() {
    std::ostringstream text;
    for (int i = 0; i < get_num_active_contexts(); ++i) {
      text << "  with ";
      get_active_contexts()[i]->stringify(&text);
      text << '\n';
    }
    return text.str();
  }

  // On stderr, which is what Meson shows of a failed test.
  void diagnose(std::string const& text) {
    std::scoped_lock const lock{mutex_};  // A test may assert from several threads.
    std::cerr << name_ << ":\n" << text;
  }

  doctest::ContextOptions const& options_;
  std::ostream& out_;
  std::mutex mutex_;
  std::string name_;
  int reported_ = 0;
  bool skipped_ = false;
};

}  // namespace

DOCTEST_REGISTER_REPORTER("tap", 0, tap_reporter);

int main(int argc, char** argv) {
  doctest::Context context{argc, argv};
  context.addFilter("reporters", "tap");
  if (is_set("FURROW_ONLY_GPU")) context.addFilter("test-case", "*<gpu>*");
#ifdef __SANITIZE_ADDRESS__
  context.addFilter("test-case-exclude", "*[large]*");  // they would take minutes each
#endif
  return context.run();
}
