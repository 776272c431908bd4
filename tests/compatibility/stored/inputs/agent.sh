p=$(cat)
echo >>"$1/calls"
case $p in
  "You plan"*hint*) echo halve ;;
  "You plan"*) echo guess ;;
  *halve*) echo 50 >k.txt ;;
  *) echo 99 >k.txt ;;
esac
