! COMMON seen under other names, EQUIVALENCE, SAVE, a work array that is cut up, and a statement function.
      MODULE MODEL
      CONTAINS
      SUBROUTINE F(X, Y)
      IMPLICIT DOUBLE PRECISION (A-H,O-Z)
      DIMENSION X(6), WORK(12), PAIR(2,2), FLAT(4)
      COMPLEX*16 Z(2)
      EQUIVALENCE (PAIR, FLAT, Z)
      COMMON /STATE/ N, M, A, B(2)
      BUMP(T) = A*T/(1 + T*T)
      N = 3
      A = X(1)
      B(1) = X(2)
      B(2) = X(3)*X(4)
      CALL SHIFT
      CALL SPLIT(X, WORK(1), WORK(7), WORK(10))
      DO 10 I = 1, 4
   10 FLAT(I) = BUMP(WORK(I + 1)) + B(2)
      Y = PAIR(1,2)*ABS(Z(1)*Z(2)) + TOTAL(0, X(5)) + TOTAL(1, X(6))
      END SUBROUTINE
      END MODULE
C
      SUBROUTINE SHIFT
      DOUBLE PRECISION V(3)
      COMMON /STATE/ N, M, V
      DO 10 I = N, 2, -1
   10 V(I) = V(I)*V(I - 1)
      END
C
      SUBROUTINE SPLIT(X, OUT, TEMP, INDEX)
      DOUBLE PRECISION X(*), OUT(1), TEMP(3)
      INTEGER INDEX(3)
      DO 10 I = 1, 3
      INDEX(I) = 7 - 2*I
   10 TEMP(I) = SIN(X(INDEX(I)))
      DO 20 I = 1, 6
   20 OUT(I) = X(I)*TEMP(MOD(I, 3) + 1)
      END
C
      DOUBLE PRECISION FUNCTION TOTAL(KEEP, V)
      DOUBLE PRECISION V, SO FAR
      SAVE SO FAR
      IF (KEEP .EQ. 0) SO FAR = 1
      SO FAR = SO FAR*V
      TOTAL = SO FAR
      END
!DIR$ FREE
include 'case.inc'
