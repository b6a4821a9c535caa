/* Runs models that were exported from Python, with `poseseek export` or `ps.export`.
 *
 * Joints are packed floats, (frames, joints, dimensions), in the order of the model's joint names.
 * A missing joint is NaN, or 0 on every axis, or -1 on every axis.
 *
 * Any number of threads may share a model. A stream belongs to one thread at a time. Every call
 * works on the calling thread alone.
 */
#ifndef POSESEEK_H
#define POSESEEK_H

#include <stddef.h>
#include <stdint.h>

#if !defined(_WIN32)
#define POSESEEK_API __attribute__((visibility("default")))
#elif defined(POSESEEK_BUILDING)
#define POSESEEK_API __declspec(dllexport)
#else
#define POSESEEK_API __declspec(dllimport)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum poseseek_status {
  POSESEEK_OK = 0,
  POSESEEK_BAD_ARGUMENT = 1, /* such as NULL, an infinite coordinate, or a time that goes back */
  POSESEEK_CANNOT_READ = 2,
  POSESEEK_BAD_FILE = 3,   /* it is damaged, no export, or of another format version */
  POSESEEK_WRONG_KIND = 4, /* this kind of model cannot do that */
  POSESEEK_OUT_OF_MEMORY = 5,
  POSESEEK_FAILED = 6
} poseseek_status;

/* Why this thread's latest failed call failed. It holds until the next one fails. */
POSESEEK_API const char* poseseek_last_error(void);

/* ---- Models ---- */

typedef struct poseseek_model poseseek_model;

typedef enum poseseek_kind {
  POSESEEK_SPOTTER = 0,
  POSESEEK_DETECTOR = 1,
  POSESEEK_CLASSIFIER = 2,
  POSESEEK_QUERY = 3
} poseseek_kind;

/* The frames that a model reads, and the names of its answers. Texts are UTF-8. */
typedef struct poseseek_info {
  poseseek_kind kind;
  size_t joints, dimensions, labels;
  double fps;
  const char* up; /* the axis that points up, such as "+y" */
  const char* const* joint_names;
  const char* const* label_names; /* for a query, its examples' names, which may repeat */
} poseseek_info;

/* The path is UTF-8. On failure `*model` is NULL. */
POSESEEK_API poseseek_status poseseek_load(const char* path, poseseek_model** model);
/* From a file's bytes, which need not be kept. */
POSESEEK_API poseseek_status poseseek_load_bytes(const void* bytes, size_t size,
                                                 poseseek_model** model);
/* It holds until the model is freed, and is NULL for NULL. */
POSESEEK_API const poseseek_info* poseseek_model_info(const poseseek_model* model);
/* The model's streams keep working. NULL is ignored. */
POSESEEK_API void poseseek_model_free(poseseek_model* model);

/* A gesture in a stream, or a match in an array. What a kind of model does not give is NaN. */
typedef struct poseseek_event {
  size_t label;                 /* a place in `label_names` */
  int64_t start, stop;          /* half-open frames, at the model's rate */
  int64_t reported;             /* how many frames had arrived by then */
  double start_time, stop_time; /* in seconds, on the stream's clock if it has one */
  double probability;           /* that it is this gesture */
  double distance;              /* this and the rest are not for a detector */
  double speed;                 /* 2 is twice as fast as the example */
  double coverage;              /* the share of the compared joints that were seen */
  int mirrored;
} poseseek_event;

/* ---- Streams, of a spotter or a detector ---- */

typedef struct poseseek_stream poseseek_stream;

/* The lists hold until the next call on their stream. A spotter fills only the first. */
typedef struct poseseek_events {
  const poseseek_event* ended;
  size_t ended_count;
  const poseseek_event* begun; /* early guesses, which no ended event need follow */
  size_t begun_count;
  const poseseek_event* ongoing; /* begun and not yet ended, with their stops so far */
  size_t ongoing_count;
} poseseek_events;

/* A stream follows one person. On failure `*stream` is NULL. */
POSESEEK_API poseseek_status poseseek_stream_new(const poseseek_model* model,
                                                 poseseek_stream** stream);
/* Takes one frame or several. `times` has the seconds of each, and frames may then come at any rate
 * and with pauses. If it is NULL, push every frame at the model's rate. A stream has times
 * throughout or not at all. After POSESEEK_BAD_ARGUMENT it has taken none of the frames.
 *
 * Pushing one frame at a time does not allocate memory. */
POSESEEK_API poseseek_status poseseek_push(poseseek_stream* stream, const float* joints,
                                           size_t frames, const double* times,
                                           poseseek_events* events);
/* Ends the stream and gives what was still undecided. The next frame is frame 0. */
POSESEEK_API poseseek_status poseseek_flush(poseseek_stream* stream, poseseek_events* events);
/* NULL is ignored. */
POSESEEK_API void poseseek_stream_free(poseseek_stream* stream);

/* ---- Whole arrays ---- */

/* For a detector, and frames at its rate. Fills (frames, labels). Labels may overlap, so a row need
 * not add up to 1. */
POSESEEK_API poseseek_status poseseek_frame_probabilities(const poseseek_model* model,
                                                          const float* joints, size_t frames,
                                                          float* probabilities);
/* For a classifier, and one clip at any rate. Fills a probability for each label. */
POSESEEK_API poseseek_status poseseek_classify(const poseseek_model* model, const float* joints,
                                               size_t frames, double fps, float* probabilities);
/* For a query, and frames at its rate. Writes at most `most` matches that share no frame, nearest
 * first, and their `*count`. A query that was exported with max_distance="auto" or a sensitivity
 * gives only the probable ones, so a count of 0 says that the gesture is not there. There are never
 * more than frames / 2. */
POSESEEK_API poseseek_status poseseek_search(const poseseek_model* model, const float* joints,
                                             size_t frames, poseseek_event* matches, size_t most,
                                             size_t* count);

#ifdef __cplusplus
}
#endif

#endif
