# Recorded replies are other people's work, so they lie outside the repository.
export TOOLBOX_RECORDINGS="${TOOLBOX_RECORDINGS:-$PWD/../shared/recordings}"
if [ "$1" = install ] && [ ! -d "$TOOLBOX_RECORDINGS" ]; then
  echo 'Set TOOLBOX_RECORDINGS to the folder of recorded service replies.' >&2
  exit 1
fi
