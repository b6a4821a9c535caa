/* watch MODEL.psx < frames.txt
 * Prints the gestures that an exported spotter or detector finds. Each line of the input is one
 * frame: its time in seconds, and then every joint's coordinates. */
#include <poseseek.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int is_fine, const char* cause) {
  if (is_fine) return;
  fprintf(stderr, "%s\n", cause ? cause : poseseek_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  poseseek_model* model;
  poseseek_stream* stream;
  check(argc == 2, "usage: watch MODEL.psx < frames.txt");
  check(poseseek_load(argv[1], &model) == POSESEEK_OK, NULL);
  check(poseseek_stream_new(model, &stream) == POSESEEK_OK, NULL);
  const poseseek_info* info = poseseek_model_info(model);
  const size_t size = info->joints * info->dimensions;
  float* frame = malloc(size * sizeof *frame);
  check(frame != NULL, "out of memory");

  for (int has_frame = 1; has_frame;) {
    double time;
    poseseek_events events;
    has_frame = scanf("%lf", &time) == 1;
    check(has_frame || feof(stdin), "a frame must begin with its time");
    for (size_t at = 0; has_frame && at < size; ++at) {
      check(scanf("%f", &frame[at]) == 1, "a frame must have a number for each coordinate");
    }
    const poseseek_status status = has_frame ? poseseek_push(stream, frame, 1, &time, &events)
                                             : poseseek_flush(stream, &events);
    check(status == POSESEEK_OK, NULL);
    for (size_t at = 0; at < events.ended_count; ++at) {
      const poseseek_event event = events.ended[at];
      printf("%.2f:%.2f s  %s\n", event.start_time, event.stop_time,
             info->label_names[event.label]);
    }
  }
  free(frame);
  poseseek_stream_free(stream);
  poseseek_model_free(model);
}
