// libclassad_pair.cc - times two-way matches as `cycle -pairs` does, in HTCondor's library.
#include <chrono>
#include <cstdio>
#include <deque>
#include <fstream>

#include "classad/classad_distribution.h"

static std::deque<classad::ClassAd> first_ads(const char *path)
{
    const size_t wanted = 400;
    std::deque<classad::ClassAd> ads(1);
    std::ifstream file(path);

    for (std::string line; ads.size() <= wanted && std::getline(file, line);) {
        if (line.empty())
            ads.emplace_back();
        else
            ads.back().Insert(line);
    }
    ads.pop_back();
    return ads;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        std::fprintf(stderr, "usage: %s JOBS SLOTS\n", argv[0]);
        return 2;
    }
    classad::SetOldClassAdSemantics(true);
    auto jobs = first_ads(argv[1]), slots = first_ads(argv[2]);
    auto started = std::chrono::steady_clock::now();
    classad::MatchClassAd match;
    size_t matches = 0;

    for (auto &job : jobs) {
        match.ReplaceLeftAd(&job);
        for (auto &slot : slots) {
            match.ReplaceRightAd(&slot);
            matches += match.symmetricMatch();
            match.RemoveRightAd();
        }
        match.RemoveLeftAd();
    }
    std::chrono::duration<double> took = std::chrono::steady_clock::now() - started;
    std::printf("{\"pair_s\": %g, \"matches\": %zu}\n", took.count() / (jobs.size() * slots.size()),
                matches);
}
