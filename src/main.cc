#include "cli/program.h"

int main(int argc, char** argv) { return lochan::cli::Main(argc, argv); }
