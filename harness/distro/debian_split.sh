# shellcheck shell=sh
# Unpacks each package that debian_build.sh made into its own folder in PACKAGES_FOLDER.
# The commands here are part of each build's key: see packaging_script().
mkdir _packages
for package in ../*.deb; do
    dpkg-deb --extract "$package" _packages/"$(dpkg-deb --field "$package" Package)"
done
