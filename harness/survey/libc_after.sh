# shellcheck shell=sh
# Each file takes the place of the system's.
mv "$PREFIX/lib" _made
for file in _made/*; do
    install -D "$file" "$PREFIX$(realpath "$($CC -print-file-name="${file##*/}")")"
done
