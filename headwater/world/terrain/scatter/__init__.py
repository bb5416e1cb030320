"""Place grass, trees and rocks on a surface."""
