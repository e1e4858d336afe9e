// Runs several actors one at a time, and switches between them where a seed says.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <random>
#include <semaphore>
#include <thread>
#include <vector>

namespace lochan::simulation {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : generator_(seed) {}

  int Below(std::size_t count) { return static_cast<int>(generator_() % count); }
  bool Percent(int chance) { return Below(100) < chance; }

 private:
  std::mt19937_64 generator_;
};

class Scheduler {
 public:
  Scheduler(Dice& dice, int switch_percent) : dice_(dice), switch_percent_(switch_percent) {}

  void Run(const std::vector<std::function<void()>>& actors) {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < actors.size(); ++i) {
      turns_.emplace_back(0);
      living_.push_back(i);
    }
    for (std::size_t i = 0; i < actors.size(); ++i) {
      threads.emplace_back([&, i] {
        turns_[i].acquire();
        actors[i]();
        std::erase(living_, i);
        if (!living_.empty()) HandOver();
      });
    }
    HandOver();
  }

  // Called by the actor whose turn it is.
  void Yield() {
    if (living_.size() < 2 || !dice_.Percent(switch_percent_)) return;
    const std::size_t self = running_;
    HandOver();
    turns_[self].acquire();
  }

 private:
  void HandOver() {
    running_ = living_[dice_.Below(living_.size())];
    turns_[running_].release();
  }

  Dice& dice_;
  const int switch_percent_;
  std::deque<std::counting_semaphore<>> turns_;
  std::vector<std::size_t> living_;
  std::size_t running_ = 0;
};

}  // namespace lochan::simulation
