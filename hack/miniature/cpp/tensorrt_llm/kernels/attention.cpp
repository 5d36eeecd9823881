#include "tensorrt_llm/miniature.h"

int tensorrt_llm::attentionScores(int tokens)
{
    return tokens * (tokens + 1) / 2;
}
