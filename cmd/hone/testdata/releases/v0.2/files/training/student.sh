# The base model knows nothing. Round 1 teaches fact a, and round 2 fact b too.
prompt=$(cat)
round=0
if [ -n "$HONE_ADAPTER" ]; then round=$(cat "$HONE_ADAPTER/round"); fi
echo "asked round $round" >> steps.log
case "$round $prompt" in
[12]*a) echo Oslo ;;
2*b) echo Lima ;;
*) echo no idea ;;
esac
