// Runs the built-in driver through spark-submit, and waits for it.
#pragma once

#include <cstdint>
#include <string>

#include "commands/context.h"

namespace lochan::commands {

// Throws kNotFound.
std::string FindSparkSubmit();

struct Submission {
  std::string program;
  std::string master;
  std::string name;  // For the cluster's list of applications.
  std::string job;   // The JSON that driver.py reads.
};

struct SparkOutcome {
  std::int64_t rows = 0;
  bool varies = false;  // Whether the query reads the clock, or is random.
};

// The driver does not outlive the call, nor the process. A failure names the log, which is then kept.
SparkOutcome Submit(Context& context, const Submission& submission);

}  // namespace lochan::commands
