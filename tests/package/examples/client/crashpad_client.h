/* Stands in for Crashpad's client, which Debian 12 lacks: only what the manual calls. */
#ifndef FMK_TESTS_PACKAGE_EXAMPLES_CLIENT_CRASHPAD_CLIENT_H
#define FMK_TESTS_PACKAGE_EXAMPLES_CLIENT_CRASHPAD_CLIENT_H

#include <map>
#include <string>
#include <vector>

namespace base
{
struct FilePath {
    explicit FilePath(const std::string &);
};
} // namespace base

namespace crashpad
{
struct CrashpadClient {
    bool StartHandler(const base::FilePath &, const base::FilePath &, const base::FilePath &,
                      const std::string &, const std::map<std::string, std::string> &,
                      const std::vector<std::string> &, bool, bool,
                      const std::vector<base::FilePath> & = {});
};
} // namespace crashpad

#endif
