#!/bin/bash
# Response files may hold inputs and adcc's own options, with quotes and CRLF.
. "$(dirname "$0")/../script.bash"

write_cube
mkdir 'my models'
adcc -c model.c -o 'my models/model.o'
adcc -c main.c square.c

printf '"my models/model.o"\r\nsquare.o\r\n' > objects.rsp
printf -- '--ad-plan=store-all main.c @objects.rsp\n' > outer.rsp
gives "$cube" adcc @outer.rsp
gives "$cube" adcc main.o -Wl,@objects.rsp

# More than the system lets one command line hold.
for _ in $(seq 3000); do printf -- '-L/no/such/folder/%01000d\n' 0; done > long.rsp
gives "$cube" adcc main.o @objects.rsp @long.rsp

printf '\xef\xbb\xbf%s\n' "-E -P -x c - '-DTEXT=\"two  words\"' -DMORE=a\\ b" > quotes.rsp
prints '"two  words" a b' adcc @quotes.rsp <<< 'TEXT MORE'

echo @endless.rsp > endless.rsp
refuses 'endless\.rsp includes itself' adcc @endless.rsp
