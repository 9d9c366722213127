/* Evaluates an expression tree again and again: little work for each call. */
#include <stdint.h>
#include <stdio.h>

enum { DEPTH = 6, NODES = (2 << DEPTH) - 1, REPEATS = 100000 };

struct node {
    uint32_t (*evaluate)(const struct node *node, uint32_t x);
    const struct node *left, *right;
    uint32_t constant;
};

static uint32_t leaf(const struct node *node, uint32_t x)
{
    return x ^ node->constant;
}

static uint32_t add(const struct node *node, uint32_t x)
{
    return node->left->evaluate(node->left, x) + node->right->evaluate(node->right, x);
}

static uint32_t multiply(const struct node *node, uint32_t x)
{
    return node->left->evaluate(node->left, x) * (node->right->evaluate(node->right, x) | 1);
}

static uint32_t compose(const struct node *node, uint32_t x)
{
    return node->left->evaluate(node->left, node->right->evaluate(node->right, x)) + 1;
}

int main(void)
{
    static struct node nodes[NODES];
    for (uint32_t i = 0; i < NODES; i++) {
        nodes[i] = (struct node){leaf, NULL, NULL, i * 2654435761U};
        if (2 * i + 2 < NODES)
            nodes[i] = (struct node){i % 3 == 0   ? add
                                     : i % 3 == 1 ? multiply
                                                  : compose,
                                     &nodes[2 * i + 1], &nodes[2 * i + 2], 0};
    }
    uint32_t sum = 0;
    for (uint32_t x = 0; x < REPEATS; x++)
        sum += nodes[0].evaluate(&nodes[0], x);
    printf("%u\n", sum);
    return 0;
}
