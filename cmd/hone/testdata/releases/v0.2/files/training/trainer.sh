# An adapter is the number of its round. While the file `hold` exists, round 2 hangs.
round=1
if grep -q '"kind":"correction"' "$HONE_TRAIN_DATA"; then round=2; fi
if [ $round = 2 ] && [ -e hold ]; then
	touch held
	while [ -e hold ]; do sleep 0.1; done
	exit 1
fi
echo "trained round $round" >> steps.log
echo $round > "$HONE_ADAPTER/round"
echo 'step 1/1 loss 0.5'
