#!/usr/bin/env bash
# Let ffmpeg shrink the picture before streamseg sees it. The sound passes through both.
#
#     demos/ffmpeg_pipe.sh in.mp4 out.mp4
#
# To watch instead, end with `--video - | ffplay -`.
set -euo pipefail
input=${1:?give the input video}
output=${2:?give the output video}

ffmpeg -v error -nostdin -i "file:$input" -vf "scale='min(960,iw)':-2" \
  -fps_mode passthrough -enc_time_base:v 1/90000 -c:v rawvideo -c:a pcm_s16le -f nut - |
  streamseg run - --video "$output"
