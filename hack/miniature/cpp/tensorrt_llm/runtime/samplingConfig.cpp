#include "tensorrt_llm/miniature.h"

int tensorrt_llm::topK(int requested, int vocabulary)
{
    return requested < vocabulary ? requested : vocabulary;
}
