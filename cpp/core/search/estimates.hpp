// A search's estimated distances over some shards, from their coarse level.
#pragma once

#include "core/search/coarse_query.hpp"
#include "core/search/stored_file.hpp"

namespace poseseek {

struct CoarseShard {
  StoredFile sections;
  Size frames;
  std::vector<Extent> extents;  // of the recordings to be searched, in order
};

// There is one for the windows that end in each chunk, and the shards' chunks are numbered through.
// It is infinite where no window can end, and 0 for frames that have no coarse level yet.
//
// Each variant's estimates are off by an amount of their own. So they are lowered until its best
// places rank with those of the other variants, which would otherwise crowd them off a list.
class Estimates {
 public:
  // The variants must share one layout.
  Estimates(std::span<const std::shared_ptr<const CoarseQuery>> variants,
            std::vector<CoarseShard> shards, Execution& execution);

  std::span<const float> all() const { return values_; }
  std::span<const float> of_shard(Size shard) const {
    return all().subspan(first_chunks_.at(shard),
                         first_chunks_.at(shard + 1) - first_chunks_[shard]);
  }
  Size shards() const { return std::ssize(extents_); }
  std::span<const Extent> extents(Size shard) const { return extents_[shard]; }
  // As in CoarseQuery, for all variants.
  double reach() const { return reach_; }

 private:
  std::vector<float> values_;
  std::vector<Size> first_chunks_{0};
  std::vector<std::vector<Extent>> extents_;
  double reach_;
};

}  // namespace poseseek
