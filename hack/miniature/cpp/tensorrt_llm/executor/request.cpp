#include "tensorrt_llm/miniature.h"

int tensorrt_llm::sequenceLength(int prompt, int generated)
{
    return prompt + generated;
}
