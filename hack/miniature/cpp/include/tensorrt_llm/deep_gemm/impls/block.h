#pragma once

constexpr int kBlockSize = 128;
