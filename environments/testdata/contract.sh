# The function behind TestContract. The query's "do" picks the behaviour.
# It has no #! line, since functions need none.
# shellcheck shell=sh
gate() {
	echo "waiting at ${QUERY_STRING#*gate=}" >&2
	until [ -e "${QUERY_STRING#*gate=}" ]; do sleep 0.02; done
}

talk() {
	echo "$1 begins" >&2
	gate
	printf '%s goes on\n%s ends' "$1" "$1" >&2
}

case $QUERY_STRING in
do=count) wc -c | tr -d ' ' ;;
do=fail) echo partial && echo "out of luck" >&2 && exit 3 ;;
do=wait*) gate && echo released ;;
do=talk*) talk "${QUERY_STRING#*gate=}" && echo released ;;
do=stream*) echo first && gate && echo second ;;
do=endless) while echo more; do sleep 0.02; done ;;
do=break) echo first && echo "broken stream" >&2 && exit 3 ;;
*) printf '%s %s' "$REQUEST_METHOD" "$REQUEST_URI" ;;
esac
