[ "$1" = 8 ] && [ "$2" = fused ] && exec sleep 30
[ "$2" = plain ] && rest=20 || rest=5
noise=$(echo "$1 $2 $3" | cksum | cut -d ' ' -f 1)
echo "{\"us\": $(((320 / $1 + rest) * (980 + noise % 41)))}"
