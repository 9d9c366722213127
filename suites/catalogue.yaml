# What people run, built by Debian's own packaging. docs/recipes.md says how they were chosen.
name: catalogue
targets:
  # Shells
  - package: bash
    workloads:
      - name: script
        run: bash $SUITE/catalogue/paths.sh 4000
  - package: dash
    workloads:
      - name: script
        run: dash $SUITE/catalogue/paths.sh 20000
  - package: zsh
    workloads:
      - name: script
        run: zsh --emulate sh $SUITE/catalogue/paths.sh 5000
  - package: busybox
    workloads:
      - name: script
        run: busybox ash $SUITE/catalogue/paths.sh 12000
  # Interpreters
  - package: perl
    workloads:
      - name: report
        setup: perl $SUITE/catalogue/input.pl log 150000 >log
        run: perl -ne '$sum{$1}{$2} += $3 if m{"GET /(\w+)/\S+ \S+" (\d+) (\d+)}; END { print scalar keys %sum }' log
  - package: gawk
    workloads:
      - name: report
        setup: perl $SUITE/catalogue/input.pl log 200000 >log
        run: gawk '$8 >= 400 { split($6, part, "/"); sum[$1 " " part[2]] += $9 } END { print length(sum) }' log
  - package: mawk
    workloads:
      - name: report
        setup: perl $SUITE/catalogue/input.pl log 300000 >log
        run: mawk '$8 >= 400 { split($6, part, "/"); sum[$1 " " part[2]] += $9 } END { print length(sum) }' log
  - package: m4
    workloads:
      - name: expand
        setup: echo 'changequote([,])define([list], [ifelse($1, 0, , [eval($1 % 97) translit(item, a-z, A-Z) list(decr($1))])])list(60000)' >page
        run: m4 page
  - package: bc
    workloads:
      - name: digits
        setup: echo 'scale = 900; 4 * a(1)' >pi
        run: bc -l pi
  - package: slang2
    needs: [slsh]
    workloads:
      - name: words
        setup: perl $SUITE/catalogue/input.pl text 80000 >text
        run: slsh -e 'variable l, w, n = Assoc_Type[Int_Type, 0]; foreach l (fopen("text", "r")) using ("line") foreach w (strtok(l)) n[strlow(w)]++; print(length(n));'
  # Compressors and archivers
  - package: tar
    workloads:
      - name: list
        setup: seq 1000 | split -l 1 -a 3 - part-; for i in $(seq 50); do ls part-*; done | tar -cf archive.tar --hard-dereference --mtime=@0 -T -
        run: tar -tvf archive.tar
  - package: gzip
    workloads:
      - name: compress
        setup: perl $SUITE/catalogue/input.pl text 80000 >text
        run: gzip -nc text
  - package: unzip
    needs: [unzip, zip]
    workloads:
      - name: extract
        setup: perl $SUITE/catalogue/input.pl log 300000 >log; touch -d @1700000000 log; zip -qX logs.zip log
        run: unzip -p logs.zip
  - package: zip
    workloads:
      - name: compress
        setup: perl $SUITE/catalogue/input.pl log 100000 >log; touch -d @1700000000 log
        run: zip -qX - log
  - package: lz4
    workloads:
      - name: compress
        setup: perl $SUITE/catalogue/input.pl log 200000 >log
        run: lz4 -6 -c log
  - package: brotli
    workloads:
      - name: compress
        setup: perl $SUITE/catalogue/input.pl text 80000 >text
        run: brotli -q 6 -c text
  - package: cpio
    workloads:
      - name: verify
        setup: perl $SUITE/catalogue/input.pl log 100000 >log; touch -d @0 log; yes log | head -n 10 | cpio -o --reproducible -H crc >archive
        run: cpio -i --only-verify-crc --quiet -C 65536
        stdin: archive
  # Text tools
  - package: coreutils
    workloads:
      - name: sort
        setup: perl $SUITE/catalogue/input.pl log 200000 >log
        run: sort --parallel=1 -k 9,9n -k 3,3 log
  - package: sed
    workloads:
      - name: rewrite
        setup: perl $SUITE/catalogue/input.pl log 150000 >log
        run: sed -e '/ 304 /d' -e 's/"GET/get/; s/ HTTP.1.1"//; y/./_/' log
  - package: findutils
    workloads:
      - name: search
        setup: mkdir files; seq 2000 | split -l 1 -a 4 - files/; yes files | head -n 80 | tr '\n' '\0' >folders
        run: find -files0-from folders '(' -name '*a?' -o -iname '??B*' ')' -printf '%h %f %y\n'
        check_output: false
  - package: grep
    workloads:
      - name: search
        setup: perl $SUITE/catalogue/input.pl log 600000 >log
        run: grep -cE '(pro|con)[a-z]+\.html.* (404|500) ' log
  - package: diffutils
    workloads:
      - name: compare
        setup: perl $SUITE/catalogue/input.pl text 400000 >old; sed '0~7s/ the / a /; 0~31d' old >new; touch -d @0 old new
        run: diff -u old new
        status: 1
  - package: libxml2
    needs: [libxml2-utils]
    workloads:
      - name: query
        setup: perl $SUITE/catalogue/input.pl xml 60000 >books.xml
        run: xmllint --xpath 'sum(//book[@year > 1990]/price)' books.xml
  - package: libxslt
    needs: [xsltproc]
    workloads:
      - name: transform
        setup: perl $SUITE/catalogue/input.pl xml 15000 >books.xml
        run: xsltproc $SUITE/catalogue/authors.xsl books.xml
  - package: file
    workloads:
      - name: identify
        setup: perl $SUITE/catalogue/input.pl text 6000 | split -l 30 - part-; ls part-* >names
        run: file -f names
  - package: aspell
    needs: [aspell, aspell-en]
    workloads:
      - name: check
        setup: perl $SUITE/catalogue/input.pl text 80000 >text
        run: aspell -l en list
        stdin: text
  # Codecs
  - package: libpng1.6
    needs: [netpbm]
    workloads:
      - name: decode
        setup: perl $SUITE/catalogue/input.pl ppm 700 | pnmtile 2100 2100 | pnmtopng >picture.png
        run: pngtopnm picture.png
  - package: libjpeg-turbo
    needs: [libjpeg-turbo-progs, netpbm]
    workloads:
      - name: encode
        setup: perl $SUITE/catalogue/input.pl ppm 700 | pnmtile 2800 2800 >picture.ppm
        run: cjpeg -progressive -quality 90 picture.ppm
  - package: tiff
    needs: [libtiff-tools, netpbm]
    workloads:
      - name: compress
        setup: perl $SUITE/catalogue/input.pl ppm 700 | pnmtile 2100 2100 | ppm2tiff -c none plain.tiff
        run: tiffcp -c lzw:2 plain.tiff packed.tiff
  - package: flac
    workloads:
      - name: encode
        setup: perl $SUITE/catalogue/input.pl wav 40 >sound.wav
        run: flac -s -8 -c sound.wav
  - package: giflib
    needs: [giflib-tools, netpbm]
    workloads:
      - name: decode
        setup: perl $SUITE/catalogue/input.pl ppm 700 | pnmquant 256 | pnmtile 2800 2800 | pamtogif >picture.gif
        run: gif2rgb -1 picture.gif
  - package: lame
    workloads:
      - name: encode
        setup: perl $SUITE/catalogue/input.pl wav 15 >sound.wav
        run: lame --quiet -V 2 sound.wav -
  - package: openjpeg2
    needs: [libopenjp2-tools]
    workloads:
      - name: encode
        setup: perl $SUITE/catalogue/input.pl ppm 700 >picture.ppm
        run: opj_compress -i picture.ppm -o picture.jp2
        check_output: false
  # Cryptography
  - package: openssh
    needs: [openssh-client]
    workloads:
      - name: unlock
        setup: ssh-keygen -q -t ed25519 -a 32 -N passphrase -f key
        run: ssh-keygen -y -P passphrase -f key
        check_output: false
  - package: libgcrypt20
    needs: [gpg]
    workloads:
      - name: digests
        setup: perl $SUITE/catalogue/input.pl log 300000 >log
        run: gpg --print-mds log
  - package: nettle
    needs: [nettle-bin]
    workloads:
      - name: derive
        setup: echo passphrase >secret
        run: nettle-pbkdf2 --iterations 1000000 salt
        stdin: secret
  - package: argon2
    workloads:
      - name: hash
        setup: echo passphrase >secret
        run: argon2 somesalt -id -t 12 -m 14 -r
        stdin: secret
  # Databases
  - package: gdbm
    needs: [gdbmtool]
    workloads:
      - name: load
        setup: perl $SUITE/catalogue/input.pl pairs 50000 | sed 'N; s/\(.*\)\n\(.*\)/store "\1" "\2"/' >commands
        run: gdbmtool -q --newdb -f commands db
  - package: lmdb
    needs: [lmdb-utils]
    workloads:
      - name: load
        setup: |
          printf '%s\n' VERSION=3 format=print mapsize=99999744 HEADER=END >dump
          perl $SUITE/catalogue/input.pl pairs 20000 | sed 's/^/ /' >>dump
          echo DATA=END >>dump
        run: rm -f db; mdb_load -n -f dump db
  # Servers
  - package: nginx
    needs: [nginx, nghttp2-client]
    workloads:
      - name: pages
        setup: perl $SUITE/catalogue/input.pl text 20 >page
        server: |
          echo "daemon off; master_process off; pid pid; events {} http { access_log off; root .; keepalive_requests 99999;
            $(printf '%s_temp_path .; ' client_body proxy fastcgi uwsgi scgi) server { listen 127.0.0.1:$PORT; } }" >site.conf
          exec nginx -p . -c site.conf -e stderr
        run: h2load --h1 -c 4 -n 15000 http://127.0.0.1:$PORT/page
        metric: cpu_time
        check_output: false
  - package: memcached
    needs: [memcached, libmemcached-tools]
    workloads:
      - name: cache
        server: memcached -u root -t 1 -l 127.0.0.1 -p $PORT
        run: memcslap --servers=127.0.0.1:$PORT --test=mget --execute-number=8000
        metric: cpu_time
        check_output: false
  - package: nghttp2
    needs: [nghttp2-server, nghttp2-client]
    workloads:
      - name: streams
        setup: perl $SUITE/catalogue/input.pl text 20 >page
        server: nghttpd --no-tls -a 127.0.0.1 $PORT
        run: h2load -c 4 -m 32 -n 60000 http://127.0.0.1:$PORT/page
        metric: cpu_time
        check_output: false
  # Compilers and linkers
  - package: flex
    workloads:
      - name: scanner
        setup: perl $SUITE/catalogue/input.pl scanner 400 >words.l
        run: flex -L -t words.l
  - package: bison
    workloads:
      - name: parser
        setup: perl $SUITE/catalogue/input.pl grammar 150 >language.y
        run: bison -o parser.c language.y
  - package: nasm
    workloads:
      - name: assemble
        setup: perl $SUITE/catalogue/input.pl asm 5000 >code.asm
        run: nasm -f elf64 -o code.o code.asm
  - package: yasm
    workloads:
      - name: assemble
        setup: perl $SUITE/catalogue/input.pl asm 10000 >code.asm
        run: yasm -f elf64 -o code.o code.asm
  - package: ragel
    workloads:
      - name: scanner
        setup: perl $SUITE/catalogue/input.pl machine 250 >words.rl
        run: ragel -o scanner.c words.rl
  - package: mold
    workloads:
      - name: link
        setup: cp $(c++ -print-file-name=libstdc++.a) $(cc -print-file-name=libasan.a) .
        run: mold --no-fork --no-threads -shared -o all.so -z muldefs --whole-archive libstdc++.a libasan.a
  # In Rust
  - package: rust-cbindgen
    needs: [cbindgen]
    workloads:
      - name: header
        setup: perl $SUITE/catalogue/input.pl rust 3000 >api.rs
        run: cbindgen -l c api.rs
  - package: rust-fd-find
    needs: [fd-find]
    workloads:
      - name: search
        setup: mkdir files; seq 2000 | split -l 1 -a 4 - files/
        run: fdfind -j 1 --no-ignore 'a.z$' $(yes files | head -n 80)
  - package: rust-rav1e
    needs: [rav1e]
    workloads:
      - name: encode
        setup: perl $SUITE/catalogue/input.pl y4m 6 >film.y4m
        run: rav1e -q -y --threads 1 -s 10 -o film.ivf film.y4m
  - package: rust-ripgrep
    needs: [ripgrep]
    workloads:
      - name: search
        setup: perl $SUITE/catalogue/input.pl log 400000 >log
        run: rg -j 1 -c '\w+/(pro|con)\w+\.html' log
