#!/usr/bin/env bash
# Put streamseg between two ffmpeg commands. The first shrinks the picture; the second restores the sound.
#
#     demos/ffmpeg_pipe.sh in.mp4 out.mp4
#
# To watch instead, end the pipe with `ffplay -`.
set -euo pipefail
input=${1:?give the input video}
output=${2:?give the output video}

ffmpeg -v error -nostdin -i "file:$input" -an -vf "scale='min(960,iw)':-2" \
  -fps_mode passthrough -enc_time_base 1/90000 -c:v rawvideo -f nut - |
  streamseg run - --video - |
  ffmpeg -v error -n -i - -i "file:$input" -map 0:v -map '1:a?' -c:v copy "file:$output"
