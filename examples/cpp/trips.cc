// Makes a Delta table in ./lake, adds a row, and prints a total for each city.
#include <lochan/lochan.h>

#include <iostream>

int main() {
  try {
    const lochan::Lake lake({.folder = "lake"});
    lochan::Session session(lake);
    session.Execute("CREATE TABLE IF NOT EXISTS trips (city STRING, km DOUBLE) USING DELTA");
    session.Execute("INSERT INTO trips VALUES (?, ?)", {"Oban", 12.5});

    lochan::Result totals = session.Execute("SELECT city, sum(km) FROM trips GROUP BY city");
    while (const auto row = totals.NextRow())
      std::cout << row->at(0).value_or("nowhere") << ": " << row->at(1).value_or("0") << " km\n";
  } catch (const lochan::Error& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
