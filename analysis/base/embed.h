/* Compiles a text file, such as a style sheet or a shell script, into the program. */
#pragma once

/* At file scope, defines the string `const char @name[]`. The @path counts from the top of the
 * source tree. The file must lie in the folder of the C file that embeds it, so that make sees when
 * it changes. */
#define EMBED(name, path)                                                                          \
    extern const char(name)[];                                                                     \
    __asm__(".pushsection .rodata\n.globl " #name "\n" #name ": .incbin \"" path                   \
            "\"\n.byte 0\n.popsection")
