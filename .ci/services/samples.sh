# Recorded replies and real pages are other people's work, so they lie outside the repository.
if [ "$1" = start ]; then
  export TOOLBOX_RECORDINGS="${TOOLBOX_RECORDINGS:-$PWD/../shared/recordings}"
  export TOOLBOX_PAGES="${TOOLBOX_PAGES:-$PWD/../shared/pages}"
fi
