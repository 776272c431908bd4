[ "$1" = 64 ] && echo hipErrorOutOfMemory >&2 && exit 1
[ "$2" = plain ] && rest=20 || rest=5
echo "{\"ms\": $((320 / $1 + rest))}"
