/* push_times MODEL.psx < frames: pushes raw floats a frame at a time, each with its time. For each
 * push it prints the microseconds that it took and the number of events that ended. */
#include <poseseek.h>
#include <stdio.h>
#include <time.h>

int main(int argc, char** argv) {
  poseseek_model* model;
  poseseek_stream* stream;
  if (argc != 2 || poseseek_load(argv[1], &model) || poseseek_stream_new(model, &stream)) return 1;
  const poseseek_info* info = poseseek_model_info(model);
  float frame[info->joints * info->dimensions];
  for (long number = 0; fread(frame, sizeof frame, 1, stdin) == 1; ++number) {
    const double time = number / info->fps;
    poseseek_events events;
    struct timespec began, ended;
    clock_gettime(CLOCK_MONOTONIC, &began);
    if (poseseek_push(stream, frame, 1, &time, &events)) return 1;
    clock_gettime(CLOCK_MONOTONIC, &ended);
    const double taken =
        1e6 * (ended.tv_sec - began.tv_sec) + 1e-3 * (ended.tv_nsec - began.tv_nsec);
    printf("%.3f %zu\n", taken, events.ended_count);
  }
}
