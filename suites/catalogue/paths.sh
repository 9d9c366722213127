# shellcheck shell=sh
# Takes options and paths apart, as configure scripts and wrappers do, without starting a program.
classify() {
    case $1 in
    --with-*=*) value=${1#*=} ;;
    -I* | -L*) value=${1#-?} ;;
    *.c | *.h) value=${1%/*} ;;
    *) value= ;;
    esac
    [ -z "$value" ] || total=$((total + ${#value}))
}

total=0
round=0
while [ "$round" -lt "$1" ]; do
    for word in "--with-part$round=/opt/part" "-I/usr/include/part$round" "src/part$round/main.c" -O2; do
        classify "$word"
    done
    round=$((round + 1))
done
echo "$total"
