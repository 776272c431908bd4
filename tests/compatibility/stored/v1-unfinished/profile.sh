[ "$2" = plain ] && rest=20 || rest=5
echo "{\"gemm\": $((320 / $1)), \"attention\": $rest}"
