#include "tensorrt_llm/miniature.h"

int tensorrt_llm::digitValue(int character)
{
    return character - '0';
}
