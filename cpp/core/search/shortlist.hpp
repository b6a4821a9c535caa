// The few places that an approximate search scores from the poses.
//
// Chunks are bounded from their codes in the order of their estimates (estimates.hpp). The further
// down that order the best bounds turn up, the less the estimates know about this query, and the
// further it is followed. The stretches with the lowest bounds then go to a Ranking.
#pragma once

#include "core/search/bound.hpp"
#include "core/search/estimates.hpp"
#include "core/search/ranking.hpp"

namespace poseseek {

class Shortlist {
 public:
  struct Goal {
    Size most;  // matches
    double max_distance;
    bool thorough;  // or else any good matches will do, not only the best
  };

  // `shards` hold the codes. Frames beyond those have the bound 0.
  Shortlist(const Bounds& variants, const Estimates& estimates, std::span<const StoredFile> shards,
            const Goal& goal, Execution& execution);

  // False if the estimates are of no use here, or an exact search would be as quick.
  bool serves() const { return serves_; }

  struct Place {
    Size shard, position;  // among the shard's extents
    Extent extent;
  };
  // The stretches number their recordings in this order.
  const std::vector<Place>& recordings() const { return recordings_; }
  std::span<const BoundedStretch> stretches() const { return stretches_; }

  // Whether a match that ends at this frame stands high enough on the list for it to be unlikely
  // that a better one was left off.
  bool vouches_for(Size recording, Size frame) const;
  // The frames whose codes were read, as (shard, first, stop), in order.
  std::vector<std::array<Size, 3>> frames_read() const;

 private:
  struct Chunk {
    Size shard, number;
    float estimate, bound;
  };

  // Returns whether they could be followed far enough.
  bool follow_estimates(const Bounds& variants, const Estimates& estimates,
                        std::span<const StoredFile> shards, const Goal& goal, Execution& execution);
  // Lists the chunks whose estimates are above ceiling_ and at most `ceiling`.
  void add_chunks(const Estimates& estimates, float ceiling);
  // How many chunks should be bounded, going by how many it took to find the best places so far.
  double needed_depth(const Goal& goal) const;
  // A longer window spreads a match over more chunks.
  double chunks_a_place() const { return std::max(1.0, 0.5 * longest_ / kChunkFrames); }
  void choose_stretches(const Estimates& estimates, const Goal& goal);

  Size shortest_, longest_ = 0;
  double slack_;
  bool serves_;
  float ceiling_ = -1;         // all chunks with an estimate up to this were bounded
  std::vector<Chunk> chunks_;  // those that were bounded, in the order of shards and frames
  std::vector<Place> recordings_;
  std::vector<BoundedStretch> stretches_;
  std::vector<bool> vouched_;  // for each stretch
};

}  // namespace poseseek
