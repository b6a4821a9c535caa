#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "check.hpp"
#include "core/io/kinematics.hpp"
#include "core/io/lost.hpp"
#include "core/io/points.hpp"
#include "core/io/survey.hpp"
#include "core/io/table.hpp"
#include "core/io/tracking.hpp"

using namespace poseseek;
using Integers = std::vector<std::int64_t>;

template <class T>
bool same(const std::vector<T>& found, const std::vector<double>& expected, double tolerance = 0) {
  return std::ranges::equal(found, expected, [&](double a, double b) {
    return std::isnan(b) ? std::isnan(a) : std::abs(a - b) <= tolerance;
  });
}

// Mostly ordinary values, among those that damaged files hold.
template <class T>
std::vector<T> wild_values(Size count, std::mt19937& random) {
  const T odd[] = {NAN, INFINITY, -INFINITY, 0, T(3e38), T(-3e38), T(1e-42)};
  std::vector<T> values(count);
  for (T& value : values) value = random() % 4 ? T(random() % 200) : odd[random() % std::size(odd)];
  return values;
}

Table parsed(std::string_view text, char delimiter, const std::string& kinds,
             bool allow_surplus = false) {
  // No terminator follows this copy, so the address sanitizer sees a read past its end.
  const std::vector<char> bytes(text.begin(), text.end());
  Execution execution(1);
  return parse_table({bytes.data(), bytes.size()}, {delimiter, kinds, allow_surplus, 1, 1000},
                     execution);
}

void test_tables() {
  const Table plain = parsed("1,a,x,2.5\r\n\n# note\n-3e2,\"b,c\",y,NA\r4,a", ',', "nt-n");
  CHECK(same(plain.values, {1, 0, NAN, 2.5, -300, 1, NAN, NAN, 4, 0, NAN, NAN}));
  CHECK((plain.labels == std::vector<std::string>{"a", "b,c"}));
  CHECK((plain.lines == Integers{1, 4, 5} && plain.cells == Integers{4, 4, 2}));

  CHECK(same(parsed("#N/A; +1,5 ;\xE2\x88\x92,25\n;;\n", ';', "nnn").values, {NAN, 1.5, -0.25}));
  CHECK(same(parsed(" 1 \t 1e999  inf \n", ' ', "nnn").values, {1, NAN, NAN}));
  CHECK(same(parsed("1\t\t3\t4", '\t', "nnn", true).values, {1, NAN, 3}));
  CHECK(parsed("", ',', "n").values.empty());

  const auto error = [](std::string_view text, const std::string& kinds = "nn") {
    return refusal([&] { parsed(text, ';', kinds); });
  };
  CHECK(error("1;2\n3;4x") == "line 2, column 2: expected a number, got '4x'");
  CHECK(error("1;2;3").starts_with("line 1, column 3: expected at most 2 cells"));
  CHECK(error("1;\"2") == "line 1, column 2: expected a number, got '\"2'");
  CHECK(error("1;1.058,06").find("without thousands separators") != std::string::npos);
  CHECK(error("1.5;2,5").starts_with("line 1, column 2: expected one decimal mark"));
  CHECK(error("1\n2\n3\n", std::string(400, 'n')).starts_with("line 3: the rows hold far fewer"));
}

void test_cells() {
  CHECK(cell_value(" +1,5\xC2\xA0") == 1.5 && !cell_value("1,058.06") && !cell_value("#REF!"));
  for (const char* gap : {"", "NaN", "<NA>", "#n/a", "1.#QNAN", "-1.#IND00", "-inf"})
    CHECK(std::isnan(cell_value(gap).value()));
  CHECK(is_comment(" # note") && !is_comment("#N/A,1") && !is_comment("#DIV/0!;1"));
  CHECK((split_line("a, \"b,\"\"c\"\"\" ,\"d,", ',') ==
         std::vector<std::string>{"a", "b,\"c\"", "\"d", ""}));

  CHECK((parsed("\"a,1,2\n,3,4\nb\",5,6\n", ',', "-nn").lines == Integers{1, 2, 3}));
  CHECK((parsed("1,2,\"a\n3,4,b\"\n", ',', "nn-").lines == Integers{1, 2}));
  CHECK((parsed("\"a\nb\",1,2\n,3,4\n", ',', "-nn").lines == Integers{1, 3}));
  CHECK((parsed("1,2,\"a\nb, c\"\n3,4\n", ',', "nn-").lines == Integers{1, 3}));
}

// Returns whether the text was accepted.
bool parses_soundly(std::string_view text, char delimiter, bool allow_surplus) {
  Table table;
  const std::string error =
      refusal([&] { table = parsed(text, delimiter, "nt-n", allow_surplus); });
  CHECK(error.empty() || error.starts_with("line "));
  CHECK(table.values.size() == 4 * table.lines.size() && table.cells.size() == table.lines.size());
  CHECK(std::ranges::is_sorted(table.lines));
  CHECK(std::ranges::none_of(table.values, [](double value) { return std::isinf(value); }));
  for (Size row = 0; row < std::ssize(table.lines); ++row)
    CHECK(!(table.values[4 * row + 1] >= static_cast<double>(table.labels.size())));
  return error.empty();
}

void test_damaged_tables() {
  const std::vector<std::string> pieces{
      "\"", "\"\"", "#", "#N/A",  "\r", "\n",           "\t", " ",  ",",
      ";",  ".",    "-", "1e999", "+",  "\xE2\x88\x92", "",   "e-", std::string(500, '9')};
  std::mt19937 random(1);
  for (const char delimiter : {',', ';', '\t', ' '}) {
    std::string clean;
    for (int row = 0; row < 5; ++row)
      clean += "1.5|a|x|-2e3\r\n#c\n2|\"b\"\"\"|y|NA\n3|c\r+4|a|z|0\n";
    std::ranges::replace(clean, '|', delimiter);
    CHECK(parsed(clean, delimiter, "nt-n").lines.size() == 20);
    for (std::size_t cut = 0; cut < clean.size(); ++cut)
      parses_soundly(clean.substr(0, cut), delimiter, false);

    constexpr int kRounds = 1500;
    int accepted = 0;
    for (int round = 0; round < kRounds; ++round) {
      std::string text = clean;
      for (int edit = 0; edit <= round % 3; ++edit) {
        const std::size_t at = random() % text.size(), length = random() % 3;
        const std::string byte(1, static_cast<char>(random()));
        text.replace(at, length, random() % 4 ? pieces[random() % pieces.size()] : byte);
        if (edit == 2) text.resize(std::min(text.size(), at + 1 + random() % 4));
      }
      accepted += parses_soundly(text, delimiter, round % 2);
    }
    CHECK(accepted > kRounds / 10 && accepted < kRounds - kRounds / 10);
  }
}

void test_kinematics() {
  // The root moves along x and turns about z and then x; its child turns about y.
  std::vector<RigJoint> rig{{-1, {9, 1, 0}, {0, 5, 3}}, {0, {0, 2, 0}, {4, 8}}, {1, {3, 0, 0}, {}}};
  const Size frames = 600;
  std::vector<double> values, expected;
  for (Size frame = 0; frame < frames; ++frame) {
    const double x = static_cast<double>(frame);
    values.insert(values.end(), {x, 90, 90, 90, 7});
    expected.insert(expected.end(), {x, 1, 0, x, 1, 2, x - 3, 1, 2});
  }
  std::vector<float> positions(expected.size());
  Execution execution(2);
  const auto place = [&](Size columns) {
    forward_kinematics(rig, values.data(), frames, columns, positions.data(), execution);
  };
  place(5);
  CHECK(same(positions, expected, 1e-4));

  std::mt19937 random(2);
  values = wild_values<double>(frames * 5, random);
  place(5);
  CHECK(refusal([&] { place(4); }) == "expected a column for every channel");
  rig[1].parent = 1;
  CHECK(refusal([&] { place(5); }) == "a parent must precede its child");
}

Integers linked(const std::vector<float>& points, const Integers& frames, Size patience) {
  Integers tracks(frames.size());
  Execution execution(1);
  link_tracks({points.data(), frames.data(), std::ssize(frames), 2, 2}, patience, tracks.data(),
              execution);
  return tracks;
}

void test_tracking() {
  // Two people trade places in the list, and then one is hidden for three frames.
  std::vector<float> points;
  for (const float x : {0, 100, 101, 1, 2, 3, 102}) points.insert(points.end(), {x, 0, x, 10});
  const Integers frames{0, 0, 1, 1, 4, 5, 5};
  CHECK((linked(points, frames, 9) == Integers{0, 1, 1, 0, 0, 0, 1}));
  CHECK((linked(points, frames, 3) == Integers{0, 1, 1, 0, 0, 0, 2}));

  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    Integers crowd(round % 40);
    for (std::int64_t& frame : crowd) frame = random() % 9;
    std::ranges::sort(crowd);
    const Integers tracks = linked(wild_values<float>(4 * crowd.size(), random), crowd, round % 4);
    std::set<std::pair<std::int64_t, std::int64_t>> taken;
    for (Size i = 0; i < std::ssize(crowd); ++i)
      CHECK(tracks[i] >= 0 && tracks[i] <= i && taken.emplace(crowd[i], tracks[i]).second);
  }
}

template <class T>
void test_points() {
  // x, y and a confidence for each of two points in three frames, at an odd address.
  const T values[] = {1, 2, 1, 3, 4, 0, 5, 6, 0.25, 7, 8, NAN, INFINITY, 9, 1, 10, 11, -1};
  std::vector<char> bytes(1 + sizeof values);
  std::memcpy(&bytes[1], values, sizeof values);
  const Size size = sizeof(T);
  std::vector<float> out(12);
  StridedPoints coordinates{&bytes[1], size == 8, 3, 2, 2, 6 * size, 3 * size, size};
  StridedPoints scores = coordinates;
  scores.data += 2 * size;
  confident_points(coordinates, &scores, 0.5, out.data());
  CHECK(same(out, {1, 2, NAN, NAN, NAN, NAN, 7, 8, NAN, 9, NAN, NAN}));
  confident_points(coordinates, &scores, 0, out.data());
  CHECK(same(out, {1, 2, NAN, NAN, 5, 6, 7, 8, NAN, 9, NAN, NAN}));
  coordinates.frames = coordinates.points = 2, coordinates.dimensions = 3;
  confident_points(coordinates, nullptr, 2, out.data());
  CHECK(same(out, {1, 2, 1, 3, 4, 0, 5, 6, 0.25, 7, 8, NAN}));
}

StridedPoints packed(const std::vector<float>& values, Size points, Size dimensions) {
  const Size width = points * dimensions;
  return {reinterpret_cast<const char*>(values.data()),
          false,
          std::ssize(values) / width,
          points,
          dimensions,
          4 * width,
          4 * dimensions,
          4};
}

void test_survey() {
  // Two points, of which the second is above the first, and a frame with nobody.
  const std::vector<float> pixels{100, 400, 0,   100, 200, 0.5, NAN, NAN, NAN,
                                  NAN, NAN, NAN, 103, 400, 0,   103, 200, 0.5};
  const std::vector<float> shares{0.3, 0.8, 0, 0.3, 0.4, 0.5};
  CHECK(depth_is_void(packed(pixels, 2, 3)) && !depth_is_void(packed(shares, 2, 3)));
  CHECK(is_normalised(packed(shares, 2, 3)) && !is_normalised(packed(pixels, 2, 3)));
  CHECK((prominence(packed(pixels, 2, 3)) == std::pair<Size, double>(2, 6)));
  const auto rise = mean_rise(packed(pixels, 2, 3), {{0}, {}, {1}});
  CHECK(rise[0] == 0 && std::abs(rise[1] + 1) < 1e-4);
  CHECK(refusal([&] { mean_rise(packed(pixels, 2, 3), {{2}}); }) == "there is no such point");

  // A straight chain. At rest, every other bone is four times as long as the next.
  std::vector<float> chain;
  std::vector<RestBone> even, uneven, scattered;
  for (Size i = 0; i < 9; ++i) chain.insert(chain.end(), {7.0f * i, 1});
  for (Size i = 0; i < 8; ++i) {
    even.push_back({i, i + 1, 2});
    uneven.push_back({i, i + 1, i % 2 ? 4.0 : 1.0});
    scattered.push_back({i, (i + 4) % 9, 2});
  }
  CHECK(misfit(packed(chain, 9, 2), even) < 1e-9);
  CHECK(std::abs(misfit(packed(chain, 9, 2), uneven) - 4 * std::log(4) / 9) < 1e-9);
  CHECK(std::isinf(misfit(packed(chain, 9, 2), scattered)));

  std::mt19937 random(4);
  for (Size frames = 0; frames < 100; ++frames) {
    const Size dimensions = 2 + frames % 2;
    const std::vector<float> values = wild_values<float>(frames * 9 * dimensions, random);
    const StridedPoints joints = packed(values, 9, dimensions);
    CHECK(!depth_is_void(joints) && !is_normalised(joints) && !(misfit(joints, even) < 0));
    CHECK(!(stretch(joints) < 0) && lost_points(joints).size() % 9 == 0);
    CHECK(prominence(joints).first <= frames && std::isfinite(prominence(joints).second));
    for (const double part : mean_rise(joints, {{0, 1}, {2}, {8}})) CHECK(std::abs(part) <= 1);
  }
}

int main() {
  test_tables();
  test_cells();
  test_damaged_tables();
  test_kinematics();
  test_tracking();
  test_points<float>();
  test_points<double>();
  test_survey();
  std::puts("passed");
}
