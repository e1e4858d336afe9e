// The one exception type. Its code is for programs and its message for people.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace lochan {

enum class ErrorCode : std::uint8_t {
  kSyntax,         // The text is not a statement.
  kInvalid,        // The request makes no sense for this table or file.
  kBadValue,       // A value does not fit its column.
  kViolation,      // A row breaks a constraint, such as NOT NULL or CHECK.
  kNotFound,       // No such table, namespace, version or file.
  kAlreadyExists,  // The name or place is taken.
  kUnsupported,    // A feature that the format, or Lochan, lacks.
  kReadOnly,       // A write to something that may only be read.
  kCorrupt,        // Stored metadata or data is damaged.
  kIo,             // The disk or store failed, and the call had no effect.
  kBusy,           // The catalog or store did not answer in time; worth retrying.
  kConflict,       // Another writer changed what this statement read; worth retrying.
  kCommitUnknown,  // A write may or may not have landed: delete nothing.
  kLimit,          // A stated limit of size or nesting was passed.
  kCancelled,      // The user stopped the statement.
  kInternal,       // Our bug.
  kDenied,         // The user lacks a grant, or could not sign in.
};

// Each part is a phrase with no full stop. Only `what` is needed.
struct ErrorText {
  std::string what;
  std::string where = {};
  std::string next = {};
};

// what() joins the parts as "WHAT\n  at WHERE\n  hint: NEXT".
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, ErrorText text);

  ErrorCode Code() const { return code_; }
  const ErrorText& Text() const { return text_; }

  // A copy that says where it happened, unless this one already does.
  Error At(std::string where) const;

 private:
  ErrorCode code_;
  ErrorText text_;
};

}  // namespace lochan
